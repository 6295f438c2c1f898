#include "core/operators/ntt/job.h"

#include "core/operators/ntt/job_modular.h"

#include <inttypes.h>

static const job_parameter parameter_rows[NTT_JOB_PARAMETER_COUNT] = {
    GRID_JOB_PARAMETERS,
    [NTT_JOB_MODULUS] = {"modulus", JOB_UNSIGNED},
    [NTT_JOB_ROOT] = {"root", JOB_UNSIGNED},
    [NTT_JOB_BIT_REVERSED] = {"bit_reversed", JOB_FLAG},
};

uint64_t ntt_job_modulus(const job *job) {
  uint64_t given = (uint64_t)job->values[NTT_JOB_MODULUS].integer;
  if (given) return given;
  return grid_job_type(job) == NUFFT_UINT32 ? 998244353 : 1152921504606584833;
}

// The test takes longer than a small transform, and callers keep to a few primes.
static bool is_known_prime(uint64_t number) {
  static _Thread_local uint64_t primes[8], found;
  for (int i = 0; i < 8; i++)
    if (primes[i] == number) return true;
  if (!modular_is_prime(number)) return false;
  primes[found++ % 8] = number;
  return true;
}

static int check_modulus(const job *job, error_record *error) {
  uint64_t modulus = ntt_job_modulus(job);
  if (modulus < 3)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "modulus",
                        "is %" PRIu64 ", but must be an odd prime", modulus);
  if (grid_job_type(job) == NUFFT_UINT32 && modulus > UINT32_MAX)
    return error_past_limit(error, NUFFT_ERROR_ARGUMENT, "modulus", UINT32_MAX,
                            "is %" PRIu64 ", which does not fit uint32; use uint64", modulus);
  if (!is_known_prime(modulus))
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "modulus",
                        "%" PRIu64 " is composite, but must be prime", modulus);
  int longest = __builtin_ctzll(modulus - 1);
  if (grid_job_bits(job) > longest)
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, "modulus",
                        "%" PRIu64 " has no root of unity of order 2^%d, which is the "
                        "length; it allows lengths up to 2^%d",
                        modulus, grid_job_bits(job), longest);
  return NUFFT_OK;
}

static int check_root(const job *job, error_record *error) {
  uint64_t modulus = ntt_job_modulus(job), root = (uint64_t)job->values[NTT_JOB_ROOT].integer;
  uint64_t length = (uint64_t)1 << grid_job_bits(job);
  if (!root ||
      (root < modulus &&
       (length == 1 ? root == 1 : modular_power(root, length / 2, modulus) == modulus - 1)))
    return NUFFT_OK;
  return error_refuse(error, NUFFT_ERROR_ARGUMENT, "root",
                      "is %" PRIu64 ", but must be below the modulus %" PRIu64
                      " and have order %" PRIu64 ", which is the length",
                      root, modulus, length);
}

static const grid_limits limits = {"the NTT", 1, 1 << NUFFT_UINT32 | 1 << NUFFT_UINT64, true};

static int infer(job *job, job_inference *given, error_record *error) {
  int status = grid_job_infer(job, given, limits.types, error);
  if ((uint64_t)job->values[NTT_JOB_MODULUS].integer > UINT32_MAX)
    infer_integer(job, given, GRID_JOB_TYPE, NUFFT_UINT64);
  return status;
}

static int check(job *job, error_record *error) {
  int status = grid_job_check(job, limits, error);
  if (!status) status = check_modulus(job, error);
  if (!status) status = check_root(job, error);
  return status ? status : grid_job_add_arrays(job, grid_job_type(job), error);
}

const job_operator ntt_job_operator = {.id = JOB_OPERATOR_NTT,
                                       .name = "ntt",
                                       .parameters = parameter_rows,
                                       .parameter_count = NTT_JOB_PARAMETER_COUNT,
                                       .infer = infer,
                                       .check = check};
