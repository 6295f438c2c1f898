#include "arrays.h"

#include <stdarg.h>
#include <stdio.h>

static void set_sizes(array *array, mwSize rank, const mwSize *sizes) {
  array->count = 1;
  for (mwSize axis = 0; axis < rank; axis++) array->count *= (int64_t)sizes[axis];
  for (mwSize axis = 0; axis < ARRAY_MAX_RANK - 1; axis++)
    array->sizes[axis] = axis < rank ? (int64_t)sizes[axis] : 1;
}

#ifdef NUFFT_GPU_ARRAYS
#include <gpu/mxGPUArray.h>

// MATLAB does not free these by itself. Each of eight arrays may be converted three times.
static const mxGPUArray *views[32];
static int view_count;

void arrays_release(void) {
  while (view_count > 0) mxGPUDestroyGPUArray(views[--view_count]);
}

static bool read_from_gpu(array *array) {
  if (!mxIsClass(array->value, "gpuArray")) return false;
  mxInitGPU();
  const mxGPUArray *view = views[view_count++] = mxGPUCreateFromMxArray(array->value);
  if (mxGPUIsSparse(view))
    fail("argument", "%s is a sparse gpuArray, but must be full", array->name);
  array->on_gpu = true;
  array->element = mxGPUGetClassID(view);
  array->is_complex = mxGPUGetComplexity(view) == mxCOMPLEX;
  array->data = (void *)mxGPUGetDataReadOnly(view);
  set_sizes(array, mxGPUGetNumberOfDimensions(view), mxGPUGetDimensions(view));
  return true;
}

static array create_on_gpu(mxClassID element, mwSize rank, const mwSize *sizes) {
  mxGPUArray *view = mxGPUCreateGPUArray(rank, sizes, element, mxCOMPLEX, MX_GPU_DO_NOT_INITIALIZE);
  views[view_count++] = view;
  return (array){.data = mxGPUGetData(view), .value = mxGPUCreateMxArrayOnGPU(view)};
}
#else
void arrays_release(void) {}

static bool read_from_gpu(array *array) {
  if (mxIsClass(array->value, "gpuArray"))
    fail("argument", "%s is a gpuArray; build with nufft_build('gpu') to use those", array->name);
  return false;
}
#endif

void fail(const char *kind, const char *format, ...) {
  char identifier[32], message[512];
  snprintf(identifier, sizeof identifier, "nufft:%s", kind);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  arrays_release();
  mexErrMsgIdAndTxt(identifier, "%s", message);
  __builtin_unreachable();
}

static mxArray *convert(const char *function, mxArray *value) {
  mxArray *result = NULL;
  mexCallMATLAB(1, &result, 1, &value, function);
  return result;
}

array array_read(const char *name, const mxArray *value) {
  array array = {.name = name, .value = (mxArray *)value};
  if (read_from_gpu(&array)) return array;
  if (!mxIsNumeric(value) && !mxIsLogical(value))
    fail("argument", "%s is of class %s, but must be numeric", name, mxGetClassName(value));
  if (mxIsSparse(value)) array.value = convert("full", array.value);
  array.element = mxGetClassID(array.value);
  array.is_complex = mxIsComplex(array.value);
  array.data = mxGetData(array.value);
  set_sizes(&array, mxGetNumberOfDimensions(array.value), mxGetDimensions(array.value));
  return array;
}

void *array_data(array *array, bool single, bool as_complex) {
  if (array->is_complex && !as_complex)
    fail("argument", "%s is complex, but must be real", array->name);
  if (array->element != (single ? mxSINGLE_CLASS : mxDOUBLE_CLASS))
    *array = array_read(array->name, convert(single ? "single" : "double", array->value));
  if (as_complex && !array->is_complex)
    *array = array_read(array->name, convert("complex", array->value));
  return array->data;
}

array array_create(bool single, bool on_gpu, int rank, const int64_t *sizes) {
  mxClassID element = single ? mxSINGLE_CLASS : mxDOUBLE_CLASS;
  mwSize shape[ARRAY_MAX_RANK];
  size_t bytes = single ? 2 * sizeof(float) : 2 * sizeof(double);
  for (int axis = 0; axis < rank; axis++) {
    shape[axis] = (mwSize)sizes[axis];
    if (__builtin_mul_overflow(bytes, sizes[axis], &bytes))
      fail("size", "the result has too many elements to count");
  }
#ifdef NUFFT_GPU_ARRAYS
  if (on_gpu) return create_on_gpu(element, (mwSize)rank, shape);
#endif
  (void)on_gpu;
  // The data are attached afterwards, because Octave 7 allocates half of what a complex array
  // needs.
  array array = {.value = mxCreateNumericMatrix(0, 0, element, mxCOMPLEX),
                 .data = mxMalloc(bytes ? bytes : 1)};
  mxFree(mxGetData(array.value));
  mxSetData(array.value, array.data);
  mxSetDimensions(array.value, shape, (mwSize)rank);
  return array;
}
