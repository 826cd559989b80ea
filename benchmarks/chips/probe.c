/* Calls FUNCTION on each row of cases.h, and prints a line of hex numbers for each: "=time stack outputs...".
 * On Arm the time is left to the emulator's trace. */
#include <stdint.h>
#include <string.h>
#ifdef __AVR__
#include <avr/io.h>
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define COPY memcpy_P
#define STACK_POINTER() ((volatile uint8_t *)SP)
#else
#define IN_FLASH
#define COPY __builtin_memcpy
#define STACK_POINTER() ({ volatile uint8_t *top; __asm__ volatile("mov %0, sp" : "=r"(top)); top; })
#endif
#include "cases.h"

enum { PAINT = 0xa5, PAINTED = 700 };
void FUNCTION(const VALUE *in, VALUE *out);

#ifdef __AVR__
static void put(char letter) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
}
#else
static void ask_debugger(int request, const void *detail) {
    __asm__ volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab" : : "r"(request), "r"(detail) : "r0", "r1", "memory");
}
static void put(char letter) { ask_debugger(3, &letter); }
#endif

static void put_number(uint32_t number) {
    for (int shift = 28; shift >= 0; shift -= 4) {
        const char digit = (number >> shift) & 15;
        put(digit + (digit < 10 ? '0' : 'a' - 10));
    }
    put(' ');
}

__attribute__((noinline)) void probe(int row) {
    static VALUE in[INPUTS], out[OUTPUTS];
    uint32_t time = 0;
    int depth = PAINTED;
    COPY(in, cases[row], sizeof in);
    volatile uint8_t *const top = STACK_POINTER();
    for (int i = 1; i <= PAINTED; i++) top[-i] = PAINT;
#ifdef __AVR__
    TCNT1 = 0;
    FUNCTION(in, out);
    time = TCNT1;
#else
    FUNCTION(in, out);
#endif
    while (depth > 0 && top[-depth] == PAINT) depth--;
    put('=');
    put_number(time * TICK);
    put_number(depth);
    for (int i = 0; i < OUTPUTS; i++) put_number(sizeof(VALUE) == 2 ? (uint16_t)out[i] : *(uint32_t *)&out[i]);
    put('\n');
}

#ifdef __AVR__
int main(void) {
    UCSR0B = 1 << TXEN0;
    TCCR1B = TICK == 1 ? 1 : 2;
    for (int row = 0; row < ROWS; row++) probe(row);
    put('\n');
    __asm__ volatile("cli\n sleep");
}
#else
void start(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 = 0xf << 20; /* Switches the floating-point unit on. */
#endif
    extern char ram_first[], ram_image[], ram_size[];
    for (int i = 0; i < (int)ram_size; i++) ((volatile char *)ram_first)[i] = ram_image[i];
    for (int row = 0; row < ROWS; row++) probe(row);
    ask_debugger(0x18, (void *)0x20026);
}
#endif
