//! A replay that also runs the self-test, writes intervals and surprise, saves a checkpoint to
//! `flash.bin`, and makes each other call.
#![no_std]
#![no_main]

mod replays;

const WHOLE: bool = true;
