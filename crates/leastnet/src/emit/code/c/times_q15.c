/* a * b / 32768, rounded down, and at most 32767. */
#if defined(__AVR_HAVE_MUL__) && defined(__GNUC__)
/* r25:r24 = r23:r22 times r21:r20. It changes only r26 and r27 besides, so callers need to save little. */
__attribute__((naked, noinline)) static void NAME_multiply(void) {
    __asm__("clr r27          \n"
            "fmuls r23, r21   \n movw r24, r0 \n"
            "fmul r22, r20    \n adc r24, r27 \n mov r26, r1 \n"
            "fmulsu r23, r20  \n sbc r25, r27 \n add r26, r0 \n adc r24, r1 \n adc r25, r27 \n"
            "fmulsu r21, r22  \n sbc r25, r27 \n add r26, r0 \n adc r24, r1 \n adc r25, r27 \n"
            "clr __zero_reg__ \n"
            "cpi r25, 0x80    \n cpc r24, r27 \n brne 1f     \n sbiw r24, 1 \n"
            "1: ret");
}

UPPER_INLINE int16_t NAME_times_q15(int16_t a, int16_t b) {
    register int16_t first __asm__("r22") = a, second __asm__("r20") = b, product __asm__("r24");
    __asm__("%~call %x3" : "=r"(product) : "r"(first), "r"(second), "i"(NAME_multiply) : "r26", "r27");
    return product;
}
#else
UPPER_INLINE int16_t NAME_times_q15(int16_t a, int16_t b) {
    const int32_t product = ((int32_t)a * b) >> 15;
    return (int16_t)(product < 32767 ? product : 32767);
}
#endif
