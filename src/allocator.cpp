// Debian builds mimalloc as C, so its own operator new aborts when memory runs out.

#include <cstdlib>
#include <new>

// NOLINTBEGIN(misc-new-delete-overloads, cert-dcl54-cpp): mimalloc's operator delete frees these.
void* operator new(std::size_t size) {
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}

void* operator new[](std::size_t size) { return operator new(size); }
// NOLINTEND(misc-new-delete-overloads, cert-dcl54-cpp)
