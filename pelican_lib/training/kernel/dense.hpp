// The products whose sizes are all round, which are most of the work.
#pragma once
#include "products.hpp"

#ifdef INT16
#include "integers.hpp"
constexpr auto dense = integers::multiply;
#else
constexpr auto dense = multiply;
#endif
constexpr bool SET = false, ADD = true;  // out = a b, or out += a b
