#include "client/compat/plan.h"

#include "client/compat/codes.h"
#include "client/compat/options.h"
#include "core/base/fork_lock.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

struct dropin_plan {
  nufft_plan in_double; // one of these two is NULL
  nufftf_plan in_single;
  int type;
  dropin_points points;
  bool resend; // the daemon has lost the points, or they are on their way
  pthread_mutex_t lock;
  LIST_ENTRY(dropin_plan) link;
};

static LIST_HEAD(, dropin_plan) all_plans;
FORK_LOCK_WITH(list, enter_child)

// A child has none of the threads that held the plans' locks.
static void enter_child(void) {
  dropin_plan *plan;
  LIST_FOREACH (plan, &all_plans, link) pthread_mutex_init(&plan->lock, NULL);
  unlock_list();
}

int dropin_plan_create(bool single, int type, int dim, const int64_t *modes, int sign, int vectors,
                       double tol, const dropin_opts *theirs, dropin_plan **made) {
  if (!made) return dropin_refuse(DROPIN_BAD_PLAN, "plan is NULL, but must receive the plan");
  *made = NULL;
  nufft_opts opts;
  int refusal = dropin_translate(&(dropin_transform){single, type, dim, modes, tol}, theirs, &opts);
  if (refusal) return refusal;
  dropin_plan *plan = malloc(sizeof *plan);
  if (!plan) return dropin_refuse(DROPIN_NO_MEMORY, "no host memory for a plan");
  *plan = (dropin_plan){.type = type, .lock = PTHREAD_MUTEX_INITIALIZER};
  int status =
      single ? nufftf_makeplan(type, dim, modes, sign, vectors, (float)tol, &plan->in_single, &opts)
             : nufft_makeplan(type, dim, modes, sign, vectors, tol, &plan->in_double, &opts);
  if (status > NUFFT_WARNING_TOLERANCE) {
    free(plan);
  } else {
    lock_list();
    LIST_INSERT_HEAD(&all_plans, plan, link);
    unlock_list();
    *made = plan;
  }
  return dropin_finish(status, dropin_blame_plan(type, dim, modes, vectors));
}

static int refuse_null_plan(void) {
  return dropin_refuse(DROPIN_BAD_PLAN, "plan is NULL, but must come from makeplan");
}

static int send_points(const dropin_plan *plan) {
  const dropin_points *p = &plan->points;
  return plan->in_single ? nufftf_setpts(plan->in_single, p->points, p->x, p->y, p->z, p->targets,
                                         p->s, p->t, p->u)
                         : nufft_setpts(plan->in_double, p->points, p->x, p->y, p->z, p->targets,
                                        p->s, p->t, p->u);
}

int dropin_plan_set_points(dropin_plan *plan, dropin_points points) {
  if (!plan) return refuse_null_plan();
  if (plan->type != 3) points.targets = 0;
  pthread_mutex_lock(&plan->lock);
  plan->points = points;
  plan->resend = true; // for a child that is forked meanwhile
  int status = send_points(plan);
  if (status == NUFFT_ERROR_CONNECTION) status = send_points(plan);
  plan->resend = false;
  pthread_mutex_unlock(&plan->lock);
  return dropin_finish(status,
                       dropin_blame_points(points.points, points.targets, DROPIN_BAD_ARGUMENT));
}

static int run(dropin_plan *plan, void *c, void *f, bool adjoint) {
  if (plan->resend) {
    int status = send_points(plan);
    if (status) return status;
    plan->resend = false;
  }
  if (plan->in_single)
    return (adjoint ? nufftf_execute_adjoint : nufftf_execute)(plan->in_single, c, f);
  return (adjoint ? nufft_execute_adjoint : nufft_execute)(plan->in_double, c, f);
}

int dropin_plan_execute(dropin_plan *plan, void *c, void *f, bool adjoint) {
  if (!plan) return refuse_null_plan();
  pthread_mutex_lock(&plan->lock);
  int status = run(plan, c, f, adjoint);
  if (dropin_should_retry(status, c, f)) {
    plan->resend = true;
    status = run(plan, c, f, adjoint);
  }
  pthread_mutex_unlock(&plan->lock);
  // The peers report a tolerance that is too small when the plan is made, and not again.
  return status == NUFFT_WARNING_TOLERANCE ? 0 : dropin_finish(status, DROPIN_BAD_ARGUMENT);
}

int dropin_plan_destroy(dropin_plan *plan) {
  if (!plan) return dropin_refuse(DROPIN_DESTROY_NULL_CODE, "the plan to destroy is NULL");
  lock_list();
  LIST_REMOVE(plan, link);
  unlock_list();
  nufft_destroy(plan->in_double);
  nufftf_destroy(plan->in_single);
  free(plan);
  return 0;
}
