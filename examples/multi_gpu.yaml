# accelerate launch --config_file examples/multi_gpu.yaml -m kbdialog train --model eco ...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2  # one for each GPU
mixed_precision: bf16
use_cpu: false
