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

static cudaGraphExec_t capture(test_core_plan *test, cudaStream_t stream) {
  cudaGraph_t graph = NULL;
  TEST_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  int status = test_core_execute(test);
  cudaError_t ended = cudaStreamEndCapture(stream, &graph);
  if (status || ended) {
    cudaGetLastError();
    fail_msg("%s: execute returned %d (%s), and the capture: %s",
             test_problem_describe(&test->problem).text, status,
             status ? nufft_core_last_error() : "success", cudaGetErrorString(ended));
  }
  assert_only_device_work(graph);
  cudaGraphExec_t runnable = NULL;
  TEST_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
  TEST_CUDA(cudaGraphDestroy(graph));
  return runnable;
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
  const struct CMUnitTest graphs[] = {cmocka_unit_test(few_points), cmocka_unit_test(stacks),
                                      cmocka_unit_test(a_million_points_in_one_place),
                                      cmocka_unit_test(long_axes), cmocka_unit_test(no_points)};
  return cmocka_run_group_tests(graphs, open_engine, close_engine) != 0;
}
