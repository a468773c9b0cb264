//! The weak-topological order: each loop is contiguous, its head first, and only edges to a head point backwards.
//!
//! The loop of a head is the set of its depth-first descendants that reach it without leaving that subtree. This
//! also covers irreducible graphs, whose loops are merely entered from the side.

use super::outline::Outline;
use super::table::Few;
use super::{Lists, NONE};

/// The segments that the entry reaches.
pub(super) struct Order {
    /// The place of each outline segment, or `NONE`.
    pub places: Few<u32>,
    /// By place.
    pub entries: Few<Placed>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Placed {
    pub segment: u32,
    /// The place of the head of the enclosing loop, or `NONE`.
    pub outer: u32,
    /// For a head, the place behind its loop.
    pub loop_end: Option<u32>,
}

/// A depth-first search. All but `numbers` speak of segments by their preorder number.
struct Search {
    numbers: Few<u32>,
    segments: Few<u32>,
    subtree_ends: Few<u32>,
    postorder: Few<u32>,
}

impl Search {
    fn new(outline: &Outline) -> Self {
        let count = outline.segments.len();
        let mut search = Self {
            numbers: Few::from_elem(NONE, count),
            segments: Few::from_elem(0, 1),
            subtree_ends: Few::from_elem(0, count),
            postorder: Few::new(),
        };
        search.numbers[0] = 0;
        // Taking the last successor first leaves the reverse postorder close to the source's order.
        let mut stack = Few::from_elem((0, outline.successors(0).iter().rev()), 1);
        while let Some((number, successors)) = stack.last_mut() {
            if let Some(&next) = successors.find(|&&next| next != NONE && search.numbers[next as usize] == NONE) {
                let number = search.segments.len() as u32;
                search.numbers[next as usize] = number;
                search.segments.push(next);
                stack.push((number, outline.successors(next as usize).iter().rev()));
            } else {
                search.subtree_ends[*number as usize] = search.segments.len() as u32;
                search.postorder.push(*number);
                stack.pop();
            }
        }
        search
    }

    fn descends_from(&self, node: u32, ancestor: u32) -> bool {
        (ancestor..self.subtree_ends[ancestor as usize]).contains(&node)
    }
}

/// The loop forest, by preorder number.
struct Loops {
    outer: Few<u32>,
    is_head: Few<bool>,
    sizes: Few<u32>,
}

impl Loops {
    fn new(outline: &Outline, search: &Search) -> Self {
        let count = search.segments.len();
        let edges = search.segments.iter().zip(0..).flat_map(|(&segment, from)| {
            let successors = outline.successors(segment as usize).iter().filter(|&&to| to != NONE);
            successors.map(move |&to| (search.numbers[to as usize], from))
        });
        let predecessors = Lists::new(count, edges);
        let mut loops = Self {
            outer: Few::from_elem(NONE, count),
            is_head: Few::from_elem(false, count),
            sizes: Few::from_elem(1, count),
        };
        // Inner loops are found first, and each is then collapsed into its head.
        let mut collapsed: Few<u32> = (0..count as u32).collect();
        let mut side_entries = Few::from_elem(Vec::new(), count);
        let mut pending = Few::new();
        for head in (0..count as u32).rev() {
            pending.extend(
                predecessors.of(head as usize).iter().copied().filter(|&from| search.descends_from(from, head)),
            );
            loops.is_head[head as usize] = !pending.is_empty();
            while let Some(node) = pending.pop() {
                let member = representative(&mut collapsed, node);
                if !search.descends_from(member, head) {
                    side_entries[head as usize].push(member);
                } else if member != head {
                    collapsed[member as usize] = head;
                    loops.outer[member as usize] = head;
                    loops.sizes[head as usize] += loops.sizes[member as usize];
                    pending.extend_from_slice(predecessors.of(member as usize));
                    pending.extend(std::mem::take(&mut side_entries[member as usize]));
                }
            }
        }
        loops
    }
}

fn representative(collapsed: &mut [u32], mut node: u32) -> u32 {
    while collapsed[node as usize] != node {
        let grandparent = collapsed[collapsed[node as usize] as usize];
        collapsed[node as usize] = grandparent;
        node = grandparent;
    }
    node
}

impl Order {
    pub fn new(outline: &Outline) -> Self {
        let search = Search::new(outline);
        let loops = Loops::new(outline, &search);
        let count = search.segments.len();
        let mut order = Self {
            places: Few::from_elem(NONE, outline.segments.len()),
            entries: Few::from_elem(Placed::default(), count),
        };
        // The next free place inside each loop, and outside all of them.
        let mut free = Few::from_elem(0, count);
        let mut free_outside = 0;
        for &number in search.postorder.iter().rev() {
            let number = number as usize;
            let segment = search.segments[number];
            let head = loops.outer[number];
            let next = if head == NONE { &mut free_outside } else { &mut free[head as usize] };
            let place = *next;
            *next += loops.sizes[number];
            free[number] = place + 1;
            let outer = if head == NONE { NONE } else { order.places[search.segments[head as usize] as usize] };
            let loop_end = loops.is_head[number].then_some(place + loops.sizes[number]);
            order.places[segment as usize] = place;
            order.entries[place as usize] = Placed { segment, outer, loop_end };
        }
        order
    }
}
