//! Learning runs that the chips and the host both make.
#![no_std]
