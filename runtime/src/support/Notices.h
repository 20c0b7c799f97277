#pragma once

/// The copyright notices and licences of the libraries that a verifier or an emitted library
/// contains. The linker keeps them, in the section `.approx_notices`, even if nothing reads them.
extern "C" const char kApproxNotices[];
