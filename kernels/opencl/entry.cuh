// entry.cuh: the kernel around a generated `mot_run`. Its arguments begin with the fields that are used here.
#pragma once

#ifdef BRAZE_HOST
extern "C" void mot_entry(const opencl::user::MotArguments &mot_given, long long mot_begin, long long mot_end)
{
    if (!opencl::run_instances(mot_given.mot_share, mot_begin, mot_end, [&] { mot_run(mot_given); }))
        *mot_given.mot_lacks_memory = true;
}
#else
KERNEL(MOT_BLOCK_SIZE) mot_entry(PARAMETER(opencl::user::MotArguments) mot_given)
{
    opencl::run_instances(mot_given.mot_share, [&] { mot_run(mot_given); });
}
#endif
