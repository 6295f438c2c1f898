// An execute allocates nothing, copies nothing to the host and never synchronises. Global capture
// mode turns a synchronisation or a cudaMalloc into an error; the rest would show as nodes.
#include "tests/support/accuracy.h"
#include "tests/support/core_plan.h"
#include "tests/support/gpu.h"
#include "tests/support/gpu_cuda.h"
#include "tests/support/kinds.h"

#include <stdlib.h>

static nufft_core_engine *engine;

static bool on_device(const void *memory) {
  struct cudaPointerAttributes attributes;
  TEST_CUDA(cudaPointerGetAttributes(&attributes, memory));
  return attributes.type == cudaMemoryTypeDevice;
}

static void assert_only_device_work(cudaGraph_t graph) {
  size_t count = 0;
  TEST_CUDA(cudaGraphGetNodes(graph, NULL, &count));
  assert_true(count > 0);
  cudaGraphNode_t *nodes = test_allocate((int64_t)count, sizeof(cudaGraphNode_t));
  TEST_CUDA(cudaGraphGetNodes(graph, nodes, &count));
  for (size_t i = 0; i < count; i++) {
    enum cudaGraphNodeType type;
    TEST_CUDA(cudaGraphNodeGetType(nodes[i], &type));
    if (type == cudaGraphNodeTypeMemcpy) {
      struct cudaMemcpy3DParms copy;
      TEST_CUDA(cudaGraphMemcpyNodeGetParams(nodes[i], &copy));
      assert_true(on_device(copy.srcPtr.ptr) && on_device(copy.dstPtr.ptr));
    } else if (type != cudaGraphNodeTypeKernel && type != cudaGraphNodeTypeMemset &&
               type != cudaGraphNodeTypeEmpty) {
      fail_msg("node %zu of %zu has cudaGraphNodeType %d", i, count, (int)type);
    }
  }
  free(nodes);
}

// `status` is that of the call which was captured.
static cudaGraphExec_t end_capture(cudaStream_t stream, int status, const char *what) {
  cudaGraph_t graph = NULL;
  cudaError_t ended = cudaStreamEndCapture(stream, &graph);
  if (status || ended) {
    cudaGetLastError();
    fail_msg("%s: execute returned %d (%s), and the capture: %s", what, status,
             status ? nufft_core_last_error() : "success", cudaGetErrorString(ended));
  }
  assert_only_device_work(graph);
  cudaGraphExec_t runnable = NULL;
  TEST_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
  TEST_CUDA(cudaGraphDestroy(graph));
  return runnable;
}

static cudaGraphExec_t capture(test_core_plan *test, cudaStream_t stream) {
  TEST_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  return end_capture(stream, test_core_execute(test), test_problem_describe(&test->problem).text);
}

// The capture is the plan's first execute, so nothing can have been put off until then. The stream
// is a blocking one, so any use of the legacy default stream also breaks the capture.
static void capture_and_replay(test_problem parameters) {
  cudaStream_t stream = NULL;
  TEST_CUDA(cudaStreamCreate(&stream));
  test_core_plan test = test_core_create(engine, parameters, false);
  assert_core(nufft_core_plan_set_stream(test.plan, stream));
  assert_core(test_core_set_points(&test));
  cudaGraphExec_t graphs[2];
  for (int adjoint = 0; adjoint < 2; adjoint++) {
    test.problem.adjoint = adjoint;
    graphs[adjoint] = capture(&test, stream);
  }
  for (int replay = 0; replay < 4; replay++) {
    test_problem_set_direction(&test.problem, replay % 2);
    test_placed_send(&test.arrays, &test.problem);
    TEST_CUDA(cudaGraphLaunch(graphs[replay % 2], stream));
    TEST_CUDA(cudaStreamSynchronize(stream));
    test_placed_fetch(&test.arrays, &test.problem);
    assert_true(test_output_is_exact(&test.problem));
  }
  for (int adjoint = 0; adjoint < 2; adjoint++) TEST_CUDA(cudaGraphExecDestroy(graphs[adjoint]));
  test_core_close(&test);
  TEST_CUDA(cudaStreamDestroy(stream));
}

static void few_points(void **state) {
  (void)state;
  for (int kind = 0; kind < KINDS; kind++) capture_and_replay(kind_parameters(kind));
}

static void stacks(void **state) {
  (void)state;
  for (int kind = 0; kind < KINDS; kind++) {
    test_problem p = kind_parameters(kind);
    p.points = many_points(p.dim);
    p.vectors = 3;
    capture_and_replay(p);
  }
}

static void a_million_points_in_one_place(void **state) {
  (void)state;
  for (int kind = 3; kind < KINDS_WITH_MODES; kind += 7) {
    test_problem p = kind_parameters(kind);
    p.points = 1000000;
    p.layout = TEST_COINCIDENT;
    p.tol = 1e-6;
    capture_and_replay(p);
  }
}

static void long_axes(void **state) {
  (void)state;
  for (int kind = 0; kind < KINDS; kind += 2) {
    test_problem p = kind_parameters(kind);
    p.modes[0] = p.modes[1] = p.modes[2] = 2;
    p.modes[p.dim - 1] = 40009;
    p.vectors = kind % 4 ? 3 : 1;
    capture_and_replay(p);
  }
}

static void no_points(void **state) {
  (void)state;
  test_core_plan test = test_core_open(engine, (test_problem){.type = 1, .dim = 1, .modes = {9}});
  cudaStream_t stream = NULL;
  TEST_CUDA(cudaStreamCreate(&stream));
  assert_core(nufft_core_plan_set_stream(test.plan, stream));
  cudaGraphExec_t graph = capture(&test, stream);
  TEST_CUDA(cudaGraphLaunch(graph, stream));
  test_placed_fetch(&test.arrays, &test.problem);
  assert_true(test_output_is_exact(&test.problem));
  TEST_CUDA(cudaGraphExecDestroy(graph));
  test_core_close(&test);
  TEST_CUDA(cudaStreamDestroy(stream));
}

static void capture_grid(nufft_grid_spec spec) {
  cudaStream_t stream = NULL;
  nufft_core_plan *plan = NULL;
  int64_t bytes = 1 << 22;
  TEST_CUDA(cudaStreamCreate(&stream));
  assert_core(nufft_core_plan_create_grid(engine, &spec, NUFFT_CORE_IN_PLACE, &plan));
  assert_core(nufft_core_plan_set_stream(plan, stream));
  char *data = test_gpu_allocate(bytes), *results[2];
  TEST_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaGraphExec_t graph =
      end_capture(stream, nufft_core_plan_transform(plan, data, data), "a grid");

  // The graph, and then the plan itself, on the same bytes.
  for (int turn = 0; turn < 2; turn++) {
    results[turn] = test_allocate(bytes, 1);
    for (int64_t i = 0; i < bytes; i++) results[turn][i] = (char)(i % 13);
    test_gpu_copy(data, results[turn], bytes);
    if (turn == 0) TEST_CUDA(cudaGraphLaunch(graph, stream));
    if (turn == 1) assert_core(nufft_core_plan_transform(plan, data, data));
    assert_core(nufft_core_plan_wait(plan));
    test_gpu_copy(results[turn], data, bytes);
  }
  assert_memory_equal(results[0], results[1], bytes);
  for (int turn = 0; turn < 2; turn++) free(results[turn]);
  test_gpu_free(data);
  TEST_CUDA(cudaGraphExecDestroy(graph));
  nufft_core_plan_destroy(plan);
  TEST_CUDA(cudaStreamDestroy(stream));
}

static void regular_grids(void **state) {
  (void)state;
  nufft_grid_spec spec = {.size = sizeof spec, .inverse = 1, .shape = {1 << 16}, .batch = 3};
  const int cases[][2] = {{NUFFT_FFT, NUFFT_FLOAT64},
                          {NUFFT_RFFT, NUFFT_FLOAT32},
                          {NUFFT_FWHT, NUFFT_FLOAT16},
                          {NUFFT_NTT, NUFFT_UINT32}};
  for (int i = 0; i < TEST_COUNT(cases); i++) {
    spec.transform = cases[i][0];
    spec.type = cases[i][1];
    capture_grid(spec);
  }
}

static int open_engine(void **state) {
  (void)state;
  assert_core(nufft_core_engine_create("cuda:0", NULL, &engine));
  return 0;
}

static int close_engine(void **state) {
  (void)state;
  nufft_core_engine_destroy(engine);
  return 0;
}

int main(void) {
  if (!test_gpu_select("cuda:0")) return TEST_SKIPPED;
  const struct CMUnitTest graphs[] = {cmocka_unit_test(few_points),
                                      cmocka_unit_test(stacks),
                                      cmocka_unit_test(a_million_points_in_one_place),
                                      cmocka_unit_test(long_axes),
                                      cmocka_unit_test(no_points),
                                      cmocka_unit_test(regular_grids)};
  return cmocka_run_group_tests(graphs, open_engine, close_engine) != 0;
}
