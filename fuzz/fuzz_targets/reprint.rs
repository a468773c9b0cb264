//! What is printed is read back as the same IR.

#![no_main]

laneflow_fuzz::text_target!(laneflow_fuzz::survive::reprinting);
