//! Each pass turns valid IR into valid IR or a located error, and each analysis gives a report.

#![no_main]

use laneflow_fuzz::survive;

laneflow_fuzz::text_target!(survive::each_pass, survive::each_analysis);
