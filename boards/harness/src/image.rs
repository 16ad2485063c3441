//! The memory that a firmware image takes.

use std::fs;
use std::path::Path;

use anyhow::Result;
use object::elf::SHF_ALLOC;
use object::{Object, ObjectSection, SectionFlags};

/// Sizes in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Image {
    /// Code and constants, and the initial values of statics.
    pub flash: u64,
    /// Statics that start with a value.
    pub data: u64,
    /// All statics.
    pub ram: u64,
}

impl Image {
    pub fn of(elf: &Path) -> Result<Self> {
        let bytes = fs::read(elf)?;
        let mut image = Self::default();
        for section in object::File::parse(&*bytes)?.sections() {
            let SectionFlags::Elf { sh_flags } = section.flags() else {
                continue;
            };
            let size = section.size();
            match section.name()? {
                _ if sh_flags & u64::from(SHF_ALLOC) == 0 => {}
                ".stack" | ".heap" | ".text.dummy" => {}
                ".bss" | ".uninit" => image.ram += size,
                ".data" => image.data += size,
                _ => image.flash += size,
            }
        }
        image.flash += image.data;
        image.ram += image.data;
        Ok(image)
    }
}
