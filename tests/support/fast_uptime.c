// faketime leaves the uptime alone, by which hail counts its deadlines. Preloaded, this derives it from the wall clock.

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

int sysinfo(struct sysinfo *info) {
  int result = syscall(SYS_sysinfo, info);
  const char *booted = getenv("FAKETIME_BOOTED");
  if (result == 0 && booted) info->uptime = time(NULL) - atol(booted);
  return result;
}
