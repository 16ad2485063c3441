//! Neural temporal-difference learning for microcontrollers.
#![no_std]
