// Wine 8 cannot tell a window's visible bounds, without which xcap lists no window at all.
#include <windows.h>

#define EXTENDED_FRAME_BOUNDS 9

__declspec(dllexport) HRESULT DwmGetWindowAttribute(HWND window, DWORD what, void *value, DWORD size) {
  return what == EXTENDED_FRAME_BOUNDS && GetWindowRect(window, value) ? S_OK : E_NOTIMPL;
}

__declspec(dllexport) HRESULT DwmIsCompositionEnabled(BOOL *enabled) {
  *enabled = TRUE;
  return S_OK;
}
