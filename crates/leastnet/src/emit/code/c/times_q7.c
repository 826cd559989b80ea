/* a * b / 128, rounded down. */
UPPER_INLINE int16_t NAME_times_q7(int16_t a, int8_t b) {
#if defined(__AVR_HAVE_MUL__) && defined(__GNUC__)
    int16_t product;
    __asm__("fmuls %B1, %2  \n movw %A0, r0 \n"
            "fmulsu %2, %A1 \n sbc r0, r0   \n add %A0, r1 \n adc %B0, r0 \n clr __zero_reg__"
            : "=&r"(product) : "a"(a), "a"(b));
    return product;
#else
    return (int16_t)(((int32_t)a * b) >> 7);
#endif
}
