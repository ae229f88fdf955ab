// factor.cuh: the kernel of a team. The source names its JOB, and only that is compiled.
#include "cuda/linalg/eliminate.cuh"
#include "cuda/linalg/householder.cuh"

KERNEL(TEAM_THREADS) factor(PARAMETER(bz_small_arguments) args)
{
    Registers held;
    JOB(Team(args, held));
}
