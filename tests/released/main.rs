//! The programs of the last release, word for word: its README's, and the examples that have changed since. They must
//! keep building and working.

// Each is a whole program, of which its own tests or the one below call a part.
#![allow(dead_code)]

mod builder;
mod target;

mod readme {
    include!("readme.rs");

    #[test]
    fn the_program_runs() {
        main().unwrap();
    }
}
