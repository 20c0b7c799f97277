#include "approx/Compiler/Compiler.h"

int main(int argc, char **argv) { return approx::runCommandLine(argc, argv); }
