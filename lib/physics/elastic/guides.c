#include "physics/elastic/elastic.h"
