// The functions of delayed_libraries.h, for x86-64. Each is a jump through its Import, which leads to `resolve` at
// first. Since they are all defined here, the linker drops the libraries from those that the loader is to load.

.macro delay function, library
  .text
  .globl \function
  .hidden \function
  .type \function, @function
\function:
  lea 1f(%rip), %r11
  jmp *(%r11)

  .section .rodata
2: .asciz "\function"
3: .asciz "\library"

  .section klog_imports, "aw"
  .balign 8
1: .quad resolve, 2b, 3b
.endm

#include "delayed_imports.inc"

// Fills in the Import at %r11, and goes on to its function with every register that may hold an argument as it was.
  .text
resolve:
  .irp register, r11, rax, rdi, rsi, rdx, rcx, r8, r9
  push %\register
  .endr
  sub $136, %rsp  // Eight more than is needed, to align the stack.
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 16 * \n(%rsp)
  .endr
  mov %r11, %rdi
  call klog_resolve_import
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \n(%rsp), %xmm\n
  .endr
  add $136, %rsp
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax, r11
  pop %\register
  .endr
  jmp *(%r11)

  .section .note.GNU-stack, "", @progbits
