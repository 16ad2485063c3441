/* Arm's MPS2 board with the AN386 image: a Cortex-M4F. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM   : ORIGIN = 0x20000000, LENGTH = 1M
}
