#!/usr/bin/env bash
# The PMLs of fast fabrics, between emulated nodes. UCX and libfabric run over TCP there.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

# `over PML COMMAND...`. Open MPI stops if it cannot use the one PML that is named.
over() {
    needs_no_sanitizer
    ompi_info --parsable >components
    export OMPI_MCA_pml=$1 OMPI_MCA_btl=self,tcp
    if [[ $1 == ucx ]]; then
        grep -q '^mca:pml:ucx:version' components || skip
        export OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any
        library=(-x 'UCX_TLS=self,tcp' -x UCX_NET_DEVICES=eth0)
    else
        grep -q '^mca:mtl:ofi:version' components || skip
        export OMPI_MCA_mtl=ofi OMPI_MCA_mtl_ofi_provider_include='tcp;ofi_rxm' \
            OMPI_MCA_opal_common_ofi_provider_include='tcp;ofi_rxm'
        library=(-x 'FI_PROVIDER=tcp;ofi_rxm' -x FI_TCP_IFACE=eth0)
    fi
    "${@:2}" "${library[@]}"
    has '^transport .* network=[1-9]' report
}

for pml in ucx cm; do
    check quick "$pml on 2,1,2" with iterations=60 over $pml random 2,1,2
    check usual "$pml with calls in flight" over $pml passes ordering \
        "hundreds_in_flight many_idups" 2,1
done
