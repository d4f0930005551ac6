// All that the precision int16 builds.
#include "attention.hpp"
#include "products.hpp"

static_assert(LANES == 8, "the tiles are made for AVX2");
