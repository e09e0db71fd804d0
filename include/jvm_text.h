/* The JVM's spellings to plain UTF-8, in place. Pure functions. */
#ifndef CPUWARDEN_JVM_TEXT_H
#define CPUWARDEN_JVM_TEXT_H

/* NUL and lone surrogates, which UTF-8 text cannot hold, become '?'. */
void text_from_modified_utf8(char *text);

/* "La/b/C;" to "a.b.C". The address that ends a hidden class's name is dropped. */
void text_from_signature(char *text);

#endif
