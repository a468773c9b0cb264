//! Every row of the common dialects is well-formed.

use std::collections::HashSet;

use laneflow_ir::Context;

#[test]
fn every_row_validates_and_has_a_name_of_its_own() {
    let cx = Context::new();
    let mut names = HashSet::new();
    for dialect in cx.dialects() {
        for def in dialect.ops() {
            def.validate();
            assert_eq!(def.dialect(), dialect.name());
            assert!(names.insert(def.name), "{} is declared twice", def.name);
        }
    }
    assert!(names.contains("arith.addi"));
}
