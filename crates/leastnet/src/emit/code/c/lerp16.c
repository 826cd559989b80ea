/* The point f/65536 of the way from a to b, rounded down. */
UPPER_INLINE int32_t NAME_lerp16(int32_t a, int32_t b, uint16_t f) {
    return a + (((b - a) * f) >> 16);
}
