/* The point f/65536 of the way from a to b, rounded down. The lowest bit of f is dropped. */
UPPER_INLINE int16_t NAME_lerp15(int16_t a, int16_t b, uint16_t f) {
    return (int16_t)(a + NAME_times_q15((int16_t)(b - a), (int16_t)(f >> 1)));
}
