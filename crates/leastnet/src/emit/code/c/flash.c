#ifdef __AVR__
#include <avr/pgmspace.h>
#define UPPER_ROM PROGMEM
#define UPPER_READ8(type, entry) ((type)pgm_read_byte(entry))
#define UPPER_READ16(type, entry) ((type)pgm_read_word(entry))
#else
#define UPPER_ROM
#define UPPER_READ8(type, entry) (*(entry))
#define UPPER_READ16(type, entry) (*(entry))
#endif
