/* What a method's name says about it. A pure function. */
#ifndef CPUWARDEN_METHOD_TRAITS_H
#define CPUWARDEN_METHOD_TRAITS_H

#include <stdbool.h>

/* METHOD_ bits for "package.Class.method". */
unsigned traits_from_name(const char *name, bool in_jdk);

#endif
