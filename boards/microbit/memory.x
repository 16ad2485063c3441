/* The micro:bit v1's nRF51822. The last 32 KiB of flash are kept for the two checkpoints. */
MEMORY
{
  FLASH       : ORIGIN = 0,          LENGTH = 224K
  CHECKPOINTS : ORIGIN = 224K,       LENGTH = 32K
  RAM         : ORIGIN = 0x20000000, LENGTH = 16K
}

_checkpoints_start = ORIGIN(CHECKPOINTS);
_checkpoints_end = ORIGIN(CHECKPOINTS) + LENGTH(CHECKPOINTS);
