/* A whole program around the freestanding library "model", with no C library. It answers the
 * requests on standard input, whose layout freestanding.py has, in the worst conditions that the
 * library allows. To read, write and exit, it asks Linux or, on a bare Cortex-M7, the debugger. */
#include "model.h"

#if defined(__x86_64__)
enum { READ = 0, WRITE = 1, EXIT = 60 };
static const uint32_t hostile = 0xDFC0; /* It rounds up, and flushes subnormals to zero. */

static long system_call(long number, long a, long b, long c) {
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
  return number;
}
static uint32_t exchange_control(uint32_t next) {
  uint32_t last;
  __asm__ volatile("stmxcsr %0; ldmxcsr %1" : "=m"(last) : "m"(next) : "memory");
  return last;
}
#define ENTRY __attribute__((force_align_arg_pointer))
#elif defined(__aarch64__)
enum { READ = 63, WRITE = 64, EXIT = 93 };
static const uint32_t hostile = 0x1400000;

static long system_call(long number, long a, long b, long c) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b, x2 __asm__("x2") = c;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
}
static uint32_t exchange_control(uint64_t next) {
  uint64_t last;
  __asm__ volatile("mrs %0, fpcr; msr fpcr, %1" : "=&r"(last) : "r"(next) : "memory");
  return (uint32_t)last;
}
#define ENTRY
#else
enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 0x20 };
static const uint32_t hostile = 0x1400000;

static long semihost(long operation, long a, long b, long c) {
  const long arguments[] = {a, b, c};
  register long r0 __asm__("r0") = operation;
  register const long *r1 __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static long streams[2];

static long system_call(long number, long a, long b, long c) {
  enum { APPLICATION_EXIT = 0x20026 };
  return number == EXIT ? semihost(EXIT, APPLICATION_EXIT, a, 0)
                        : c - semihost(number, streams[a], b, c);
}

void run_board(void);

void reset(void) {
  *(volatile uint32_t *)0xE000ED88 |= 0xFU << 20; /* Turns the FPU on. */
  __asm__ volatile("dsb; isb" : : : "memory");
  enum { TO_READ = 1, TO_WRITE = 5 };
  streams[0] = semihost(OPEN, (long)"requests", TO_READ, 8);
  streams[1] = semihost(OPEN, (long)"replies", TO_WRITE, 7);
  run_board();
}

static void fault(void) { system_call(EXIT, 1, 0, 0); }

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fault,
                                                                                   fault};

static uint32_t exchange_control(uint32_t next) {
  uint32_t last;
  __asm__ volatile("vmrs %0, fpscr; vmsr fpscr, %1" : "=&r"(last) : "r"(next) : "memory");
  return last;
}
#define ENTRY
#endif

enum { MOST_ROWS = 64, GUARD = 256, STACK = 32768, PAINT = 0xFF };
enum pointer { CENTER, EPS, LOWER, UPPER, OBJECTIVE, QUERY, WORKSPACE };

static struct {
  int32_t given; /* A bit for each pointer that is not null. */
  int32_t norm, method, steps, count, workspace_size;
  double region[4][MODEL_INPUTS];
} request;
static double objective[MOST_ROWS][MODEL_OUTPUTS];
static struct {
  int32_t answer, stack, kept_control, kept_guards;
} reply;
static double lower[MOST_ROWS + MODEL_OUTPUTS], upper[MOST_ROWS + MODEL_OUTPUTS];
static volatile unsigned char memory[MODEL_WORKSPACE_SIZE + 3 * GUARD];

/* Exits at the end of the input. */
static void transfer(long direction, void *data, long size) {
  for (long done = 0, part = 0; done < size; done += part) {
    part = system_call(direction, direction == WRITE, (long)data + done, size - done);
    if (part <= 0)
      system_call(EXIT, part < 0, 0, 0);
  }
}

/* Paints the stack below its caller. Returns how much of the last coat has been written over. */
__attribute__((noinline)) static int32_t repaint_stack(void) {
  unsigned char room[STACK];
  volatile unsigned char *bytes = room;
  __asm__ volatile("" : "+r"(bytes) : : "memory"); /* What earlier calls left is then its value. */
  int32_t used = 0;
  for (int32_t depth = 1; depth <= STACK; ++depth) {
    used = bytes[STACK - depth] != PAINT ? depth : used;
    bytes[STACK - depth] = PAINT;
  }
  return used;
}

static void *pointer(enum pointer which, void *data) {
  return request.given >> which & 1 ? data : NULL;
}

/* The workspace is full of NaNs, and begins at another alignment each time. */
static void answer(long start) {
  const long end = start + request.workspace_size;
  for (long at = 0; at < end + GUARD; ++at)
    memory[at] = PAINT;
  approx_query query = {pointer(CENTER, request.region[CENTER]),
                        pointer(EPS, request.region[EPS]),
                        pointer(LOWER, request.region[LOWER]),
                        pointer(UPPER, request.region[UPPER]),
                        request.norm,
                        pointer(OBJECTIVE, objective),
                        request.method,
                        request.steps};
  repaint_stack();
  exchange_control(hostile);
  reply.answer = model_bounds(pointer(QUERY, &query), lower, upper, request.count,
                              pointer(WORKSPACE, (void *)(memory + start)), request.workspace_size);
  reply.kept_control = exchange_control(hostile) == hostile;
  reply.stack = repaint_stack();
  reply.kept_guards = 1;
  for (long at = 0; at < GUARD; ++at)
    reply.kept_guards &= memory[start - 1 - at] == PAINT && memory[end + at] == PAINT;
}

ENTRY void run_board(void) {
  for (long turn = 0;; ++turn) {
    transfer(READ, &request, sizeof request);
    if (pointer(OBJECTIVE, objective))
      transfer(READ, objective, request.count * (long)sizeof *objective);
    answer(GUARD + (13 * turn & 63));
    transfer(WRITE, &reply, sizeof reply);
    transfer(WRITE, lower, request.count * (long)sizeof *lower);
    transfer(WRITE, upper, request.count * (long)sizeof *upper);
  }
}
