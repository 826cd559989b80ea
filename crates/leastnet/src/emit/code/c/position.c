/* u * (256 * high + low) / 256, from products of bytes: a cell's number, and eight bits of fraction. */
UPPER_INLINE uint16_t NAME_position(uint16_t u, uint16_t high, uint8_t low) {
    uint16_t part;
#if defined(__AVR_HAVE_MUL__) && defined(__GNUC__)
    if (low != 0) {
        __asm__("mul %B1, %2 \n movw %A0, r0 \n"
                "mul %A1, %2 \n add %A0, r1  \n clr __zero_reg__ \n adc %B0, __zero_reg__"
                : "=&r"(part) : "r"(u), "r"(low));
    } else
#endif
        part = (uint16_t)(((uint32_t)u * low) >> 8);
    return (uint16_t)(part + u * high);
}
