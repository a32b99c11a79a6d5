// Runs a command line as the Python MCP SDK runs a server: in a job that nothing may leave, and
// that is killed at the end. Like the TypeScript SDK, it passes on no PATHEXT.
#include <stdio.h>
#include <windows.h>

int main(int count, char **arguments) {
  HANDLE job = CreateJobObjectA(NULL, NULL);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  STARTUPINFOA startup = {.cb = sizeof startup};
  PROCESS_INFORMATION made;
  SetEnvironmentVariableA("PATHEXT", NULL);
  SetEnvironmentVariableA("ONLY_OF_THE_CLIENT", "1");
  if (count != 2 ||
      !SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) ||
      !CreateProcessA(NULL, arguments[1], NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup,
                      &made) ||
      !AssignProcessToJobObject(job, made.hProcess)) {
    fprintf(stderr, "cannot start the command in a job: error %lu\n", GetLastError());
    return 1;
  }
  ResumeThread(made.hThread);
  WaitForSingleObject(made.hProcess, INFINITE);
  TerminateJobObject(job, 1);
  return 0;
}
