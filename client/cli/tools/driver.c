#include "client/cli/tools/driver.h"

#include "client/cli/tools/finding.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

// From the driver's binary interface: values of CUresult, and of CUdevice_attribute.
enum { STUB_LIBRARY = 34, NO_DEVICE = 100, NOT_READY = 802, MISMATCH = 803, NOT_COMPATIBLE = 804 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

enum { OLDEST_CARD = 75 };

#define DRIVER_FUNCTIONS(X)                                                                        \
  X(cuInit, unsigned)                                                                              \
  X(cuDriverGetVersion, int *)                                                                     \
  X(cuDeviceGetCount, int *)                                                                       \
  X(cuDeviceGet, int *, int)                                                                       \
  X(cuDeviceGetName, char *, int, int)                                                             \
  X(cuDeviceGetAttribute, int *, int, int)

typedef struct driver {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
  DRIVER_FUNCTIONS(DECLARE)
} driver;

static bool load(driver *driver) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return false;
#define FIND(name, ...)                                                                            \
  driver->name = (int (*)(__VA_ARGS__))dlsym(library, #name);                                      \
  if (!driver->name) return false;
  DRIVER_FUNCTIONS(FIND)
  return true;
}

static void explain_no_card(void) {
  static const char control[] = "/dev/nvidiactl";
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (access(control, R_OK | W_OK) && errno == EACCES) {
    finding_print("card", "none: this user may not open %s", control);
    finding_remedy("ask to be added to the group that owns it, and log in again");
  } else if (visible) {
    finding_print("card", "none, with CUDA_VISIBLE_DEVICES=\"%s\"", visible);
    finding_remedy("unset that variable, or in a batch job ask for a GPU");
  } else {
    finding_print("card", "none that the driver can see");
    finding_remedy(
        "see whether nvidia-smi lists one; in a container or a batch job, ask for a GPU");
  }
}

static void explain_failure(const driver *driver, int result) {
  Dl_info library = {.dli_fname = "libcuda.so.1"};
  dladdr((void *)driver->cuInit, &library);
  if (result == STUB_LIBRARY) {
    finding_print("driver", "%s is the toolkit's stub, which is only for linking",
                  library.dli_fname);
    finding_remedy("take its folder off LD_LIBRARY_PATH");
  } else if (result == MISMATCH || result == NOT_COMPATIBLE) {
    finding_print("driver", "%s does not match the kernel's module", library.dli_fname);
    finding_remedy("reboot if the driver was updated; else take that folder off LD_LIBRARY_PATH");
  } else {
    finding_print("driver", "%s does not start: CUDA error %d", library.dli_fname, result);
    finding_remedy("%s", result == NOT_READY ? "start the service nvidia-fabricmanager"
                                             : "see what nvidia-smi and the kernel's log say");
  }
}

static int list_cards(const driver *driver) {
  int count = 0, usable = 0;
  driver->cuDeviceGetCount(&count);
  for (int ordinal = 0; ordinal < count; ordinal++) {
    int card = 0, major = 0, minor = 0;
    char name[112] = "";
    driver->cuDeviceGet(&card, ordinal);
    driver->cuDeviceGetName(name, sizeof name - 1, card);
    driver->cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, card);
    driver->cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, card);
    finding_print("card", "cuda:%d is %s, sm_%d%d", ordinal, name, major, minor);
    if (10 * major + minor >= OLDEST_CARD)
      usable++;
    else
      finding_remedy("it is older than sm_%d; set NUFFT_DEVICE to another card, or to cpu",
                     OLDEST_CARD);
  }
  if (!count) explain_no_card();
  return usable;
}

int driver_examine(void) {
  driver driver;
  if (!load(&driver)) {
    finding_print("driver", "none that can be loaded (%s)", dlerror());
    finding_remedy(
        "if this machine has an NVIDIA card, install its driver; in a container, pass the GPU in");
    return 0;
  }
  int result = driver.cuInit(0), version = 0;
  if (result && result != NO_DEVICE) {
    explain_failure(&driver, result);
    return 0;
  }
  driver.cuDriverGetVersion(&version);
  finding_print("driver", "supports CUDA %d.%d", version / 1000, version % 1000 / 10);
  return list_cards(&driver);
}
