#if (-1 >> 1) != -1
#error "This code needs >> to round negative numbers down."
#endif

#ifdef __GNUC__
#define UPPER_INLINE static inline __attribute__((always_inline))
#else
#define UPPER_INLINE static inline
#endif
