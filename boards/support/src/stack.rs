//! Peak stack use: fill the free RAM with a pattern, and later find the lowest word that changed.

const PAINT: u32 = 0xC5AC_CE55;

// Both runtimes' linker scripts put the stack at the top of RAM, and nothing between it and the heap.
unsafe extern "C" {
    static mut __sheap: u32;
    static mut _stack_start: u32;
}

/// Fills the unused stack with the pattern. `entry!` does this first.
#[inline(never)]
pub fn paint() {
    // The compiler may read the stack pointer before it has saved this function's registers.
    let in_use = pointer().wrapping_sub(16);
    let mut word = &raw mut __sheap;
    while word < in_use {
        // SAFETY: the word is RAM above every static and below the stack pointer.
        unsafe { word.write_volatile(PAINT) };
        word = word.wrapping_add(1);
    }
}

/// The most stack used since [`paint`], in bytes. `None` if it has reached the statics.
pub fn peak() -> Option<usize> {
    let (bottom, top) = (&raw mut __sheap, &raw mut _stack_start);
    let mut word = bottom;
    // SAFETY: the word is RAM between the statics and the top of the stack.
    while word < top && unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    (word > bottom).then(|| top.addr() - word.addr())
}

#[inline(always)]
fn pointer() -> *mut u32 {
    let pointer;
    // SAFETY: each instruction only copies the stack pointer.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, preserves_flags));
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("mv {}, sp", out(reg) pointer, options(nomem, preserves_flags));
    }
    pointer
}
