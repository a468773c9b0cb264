//! Any text is read and verified, or refused with a place.

#![no_main]

laneflow_fuzz::text_target!(laneflow_fuzz::survive::reading);
