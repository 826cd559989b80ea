/* The point f/256 of the way from a to b, rounded down. */
UPPER_INLINE int16_t NAME_lerp8(int16_t a, int16_t b, uint8_t f) {
#if defined(__AVR_HAVE_MUL__) && defined(__GNUC__)
    __asm__("mulsu %B1, %2 \n add %A0, r0 \n adc %B0, r1      \n"
            "mul %A1, %2   \n add %A0, r1 \n clr __zero_reg__ \n adc %B0, __zero_reg__"
            : "+&r"(a) : "a"((int16_t)(b - a)), "a"(f));
    return a;
#else
    return (int16_t)(a + ((((int32_t)b - a) * f) >> 8));
#endif
}
