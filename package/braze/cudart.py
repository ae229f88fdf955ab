"""The CUDA runtime's routines for memory and devices, under their own names."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from braze import _core, _statuses

_members = _core.library_members(__name__)
globals().update(_members)

if _TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


_NAMES = """
InvalidValue MemoryAllocation InitializationError CudartUnloading ProfilerDisabled ProfilerNotInitialized
ProfilerAlreadyStarted ProfilerAlreadyStopped InvalidConfiguration 12 InvalidPitchValue InvalidSymbol 16
InvalidHostPointer InvalidDevicePointer InvalidTexture InvalidTextureBinding InvalidChannelDescriptor
InvalidMemcpyDirection AddressOfConstant TextureFetchFailed TextureNotBound SynchronizationError
InvalidFilterSetting InvalidNormSetting MixedDeviceExecution 31 NotYetImplemented MemoryValueTooLarge 34
StubLibrary InsufficientDriver CallRequiresNewerDriver InvalidSurface 43 DuplicateVariableName
DuplicateTextureName DuplicateSurfaceName DevicesUnavailable 49 IncompatibleDriverContext 52
MissingConfiguration PriorLaunchFailure 65 LaunchMaxDepthExceeded LaunchFileScopedTex LaunchFileScopedSurf
SyncDepthExceeded LaunchPendingCountExceeded 98 InvalidDeviceFunction 100 NoDevice InvalidDevice
DeviceNotLicensed SoftwareValidityNotEstablished 127 StartupFailure 200 InvalidKernelImage DeviceUninitialized
205 MapBufferObjectFailed UnmapBufferObjectFailed ArrayIsMapped AlreadyMapped NoKernelImageForDevice
AlreadyAcquired NotMapped NotMappedAsArray NotMappedAsPointer ECCUncorrectable UnsupportedLimit
DeviceAlreadyInUse PeerAccessUnsupported InvalidPtx InvalidGraphicsContext NvlinkUncorrectable
JitCompilerNotFound UnsupportedPtxVersion JitCompilationDisabled UnsupportedExecAffinity UnsupportedDevSideSync
Contained 300 InvalidSource FileNotFound SharedObjectSymbolNotFound SharedObjectInitFailed OperatingSystem 400
InvalidResourceHandle IllegalState LossyQuery 500 SymbolNotFound 600 NotReady 700 IllegalAddress
LaunchOutOfResources LaunchTimeout LaunchIncompatibleTexturing PeerAccessAlreadyEnabled PeerAccessNotEnabled 708
SetOnActiveProcess ContextIsDestroyed Assert TooManyPeers HostMemoryAlreadyRegistered HostMemoryNotRegistered
HardwareStackError IllegalInstruction MisalignedAddress InvalidAddressSpace InvalidPc LaunchFailure
CooperativeLaunchTooLarge TensorMemoryLeak 800 NotPermitted NotSupported SystemNotReady SystemDriverMismatch
CompatNotSupportedOnDevice MpsConnectionFailed MpsRpcFailure MpsServerNotReady MpsMaxClientsReached
MpsMaxConnectionsReached MpsClientTerminated CdpNotSupported CdpVersionMismatch 900 StreamCaptureUnsupported
StreamCaptureInvalidated StreamCaptureMerge StreamCaptureUnmatched StreamCaptureUnjoined StreamCaptureIsolation
StreamCaptureImplicit CapturedEvent StreamCaptureWrongThread Timeout GraphExecUpdateFailure ExternalDevice
InvalidClusterSize FunctionNotLoaded InvalidResourceType InvalidResourceConfiguration 999 Unknown 10000 ApiFailureBase
"""
_errors = _statuses.Statuses(globals(), "cudaError", "cudaError", _NAMES, out_of_memory=2)
cudaExceptions = _errors.classes
cudaCheckStatus = _raise = _errors.check

cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice = range(4)
cudaMemcpyDefault = 4
cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged = range(4)

cudaGetErrorString = _core.cudart_cudaGetErrorString


def cudaMemcpy_htod(dst: _Any, src: _Any, count: int) -> None:
    """Copy `count` bytes from the host to the device."""
    _members["cudaMemcpy"](dst, src, count, cudaMemcpyHostToDevice)


def cudaMemcpy_dtoh(dst: _Any, src: _Any, count: int) -> None:
    """Copy `count` bytes from the device to the host."""
    _members["cudaMemcpy"](dst, src, count, cudaMemcpyDeviceToHost)
