#include "support/Notices.h"

[[gnu::used, gnu::retain, gnu::section(".approx_notices")]] const char kApproxNotices[] =
#include "Notices.inc"
    ;
