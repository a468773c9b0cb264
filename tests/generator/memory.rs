//! Loads and stores. Each has a buffer of its own, so that every store can be seen.

use super::{Element, Generator, INPUT_BOUND, Parameter, Tile, dimensions};

/// A descriptor of blocks of a buffer.
pub(super) struct Blocks {
    name: String,
    ty: String,
    shape: Vec<i64>,
    element: Element,
}

impl Generator<'_> {
    /// How a workgroup shares a tile.
    fn layout(&mut self, shape: &[i64]) -> String {
        let splits: Vec<i64> = (1..=self.subgroups).filter(|part| self.subgroups % part == 0).collect();
        let down = self.pick(&splits);
        let grid = if shape.len() == 1 { vec![self.subgroups] } else { vec![down, self.subgroups / down] };
        let share = |(&size, &parts): (&i64, &i64)| match size % parts {
            0 if size % (2 * parts) == 0 && self.one_in(4) => size / parts / 2,
            0 if !self.one_in(8) => size / parts,
            _ => size,
        };
        let data: Vec<i64> = shape.iter().zip(&grid).map(share).collect();
        let order = if shape.len() == 2 && self.one_in(5) { ", order = [0, 1]" } else { "" };
        format!("#xegpu.layout<sg_layout = {grid:?}, sg_data = {data:?}{order}>")
    }

    fn buffer(&mut self, shape: &[i64], element: Element) -> (String, String) {
        let ty = format!("memref<{}x{element}>", dimensions(shape));
        (self.parameter(Parameter::Buffer { shape: shape.to_vec(), element }, &ty), ty)
    }

    /// Blocks of a new buffer that is about `extent` large.
    pub(super) fn blocks(&mut self, shape: &[i64], extent: &[i64], element: Element, needs_layout: bool) -> Blocks {
        let has_layout = self.subgroups > 1 && (needs_layout || self.one_in(4));
        let layout = if has_layout { format!(", {}", self.layout(shape)) } else { String::new() };
        let ty = format!("!xegpu.tensor_desc<{}x{element}{layout}>", dimensions(shape));
        // Only 2D blocks stop at the edge.
        let margins: &[i64] = if shape.len() == 2 { &[0, 0, 0, 16, 32, 8, 3, -1, -8] } else { &[16, 19] };
        let mut sizes: Vec<i64> = extent.iter().map(|size| (size + self.pick(margins)).max(1)).collect();
        let source = if shape.len() == 2 && self.one_in(4) {
            // A surface that the compiler cannot see must follow the rules of 2D blocks.
            sizes[1] = ((sizes[1] * element.bytes() + 15) / 16).max(4) * 16 / element.bytes();
            let ty = format!("memref<?x?x{element}>");
            let [rows, columns] = [0, 1].map(|dim| self.parameter(Parameter::Index(sizes[dim]), "index"));
            let buffer = self.parameter(Parameter::Buffer { shape: sizes, element }, &ty);
            format!("{buffer}, shape: [{rows}, {columns}], strides: [{columns}, 1] : {ty}")
        } else {
            let (buffer, ty) = self.buffer(&sizes, element);
            format!("{buffer} : {ty}")
        };
        Blocks {
            name: self.value(&format!("xegpu.create_nd_tdesc {source} -> {ty}")),
            ty,
            shape: shape.to_vec(),
            element,
        }
    }

    /// Columns are multiples of 4, as 2D blocks of any element allow.
    fn offsets(&mut self, rank: usize) -> String {
        let column = self.pick(&[0, 0, 0, 0, 16, 8, 4]);
        let column = self.index(column);
        let row = match self.counters.last().cloned() {
            _ if rank == 1 => return column,
            Some(counter) if !self.one_in(3) => counter,
            _ => self.pick(&[0, 0, 0, 0, 8, 1, -2]).to_string(),
        };
        format!("{row}, {column}")
    }

    pub(super) fn load_block(&mut self, from: &Blocks, offsets: &str) -> Tile {
        self.tile(
            &format!("xegpu.load_nd {}[{offsets}] : {} ->", from.name, from.ty),
            &from.shape,
            from.element,
            INPUT_BOUND,
        )
    }

    fn store_block(&mut self, tile: &Tile, to: &Blocks, offsets: &str) {
        self.line(&format!("xegpu.store_nd {tile}, {}[{offsets}] : {}, {}", to.name, tile.ty(), to.ty));
    }

    /// The operands and their types of an access to a new buffer, at a different place for each element.
    fn scattered(&mut self, shape: &[i64], element: Element) -> (String, String) {
        let (count, stride, sizes) = (shape.iter().product::<i64>(), self.number(1, 3), dimensions(shape));
        let ((buffer, ty), line) = (self.buffer(&[count * stride], element), format!("vector<{count}xindex>"));
        let step = self.value(&format!("vector.step : {line}"));
        let stride = self.value(&format!("arith.constant dense<{stride}> : {line}"));
        let offsets = self.value(&format!("arith.muli {step}, {stride} : {line}"));
        let offsets = self.value(&format!("vector.shape_cast {offsets} : {line} to vector<{sizes}xindex>"));
        let mask = self.mask(shape);
        (format!("{buffer}[{offsets}], {mask}"), format!("{ty}, vector<{sizes}xindex>, vector<{sizes}xi1>"))
    }

    pub(super) fn load(&mut self, shape: &[i64], element: Element) -> Tile {
        if shape.len() > 2 {
            let flat = self.load(&matrix_shape(shape), element);
            return self.shape_cast(&flat, shape);
        }
        if self.one_in(8) {
            let (operands, types) = self.scattered(shape, element);
            return self.tile(&format!("xegpu.load {operands} : {types} ->"), shape, element, INPUT_BOUND);
        }
        let (blocks, offsets) = (self.blocks(shape, shape, element, false), self.offsets(shape.len()));
        self.load_block(&blocks, &offsets)
    }

    pub(super) fn store(&mut self, tile: &Tile, needs_layout: bool) {
        let tile = if tile.shape.len() > 2 { self.shape_cast(tile, &matrix_shape(&tile.shape)) } else { tile.clone() };
        if !needs_layout && self.one_in(8) {
            let (operands, types) = self.scattered(&tile.shape, tile.element);
            self.barrier_in_loop();
            return self.line(&format!("xegpu.store {tile}, {operands} : {}, {types}", tile.ty()));
        }
        let (blocks, offsets) =
            (self.blocks(&tile.shape, &tile.shape, tile.element, needs_layout), self.offsets(tile.shape.len()));
        self.barrier_in_loop();
        self.store_block(&tile, &blocks, &offsets);
    }

    /// Lanes of one subgroup see each other's accesses in order. Subgroups need a barrier for that.
    fn barrier(&mut self) {
        if self.subgroups > 1 {
            self.line("gpu.barrier");
        }
    }

    fn barrier_in_loop(&mut self) {
        if self.depth > 0 {
            self.barrier();
        }
    }

    /// Writes a tile and reads it back, from global or from shared memory.
    pub(super) fn through_memory(&mut self, tile: Tile) -> Tile {
        let (shape, element) = (matrix_shape(&tile.shape), tile.element);
        let (tile, bytes) = (self.shape_cast(&tile, &shape), tile.count() * element.bytes());
        if bytes <= 8192 && self.shared_buffers.len() < 3 && self.one_in(2) {
            let (buffer, ty) = (self.name(), format!("!xegpu.mem_desc<{}x{element}>", dimensions(&shape)));
            self.shared_buffers.push(format!("{buffer}: memref<{bytes}xi8, 3>"));
            let matrix = self.value(&format!("xegpu.create_mem_desc {buffer} : memref<{bytes}xi8, 3> -> {ty}"));
            self.barrier_in_loop();
            self.line(&format!("xegpu.store_matrix {tile}, {matrix}[0, 0] : {}, {ty}", tile.ty()));
            self.barrier();
            return self.tile(&format!("xegpu.load_matrix {matrix}[0, 0] : {ty} ->"), &shape, element, tile.bound);
        }
        let (blocks, offsets) = (self.blocks(&shape, &shape, element, false), [self.offsets(2), self.offsets(2)]);
        let bound = if self.depth > 0 { element.limit() } else { tile.bound.max(INPUT_BOUND) };
        // What is loaded before the store must not see it, however late it is used.
        let before = self.load_block(&blocks, &offsets[0]);
        self.tiles.push(Tile { bound, ..before });
        self.barrier();
        self.store_block(&tile, &blocks, &offsets[0]);
        self.barrier();
        Tile { bound, ..self.load_block(&blocks, &offsets[1]) }
    }
}

fn matrix_shape(shape: &[i64]) -> [i64; 2] {
    let (rows, columns) = shape.split_at(shape.len() - 1);
    [rows.iter().product(), columns[0]]
}
