//! A replay that only starts its model, observes, and reads the answers.
#![no_std]
#![no_main]

mod replays;

const WHOLE: bool = false;
