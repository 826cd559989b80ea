/* The nearest code. NaN gets the lowest. */
static int16_t NAME_code(float steps) {
    const float from_lowest = steps > -32768.0f ? (steps < 32767.0f ? steps : 32767.0f) + 32768.5f : 0.0f;
    return (int16_t)((int32_t)from_lowest - 32768);
}
