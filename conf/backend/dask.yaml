# The workers of a running dask scheduler. They need permbn, but no shared disk.
name: dask
address: ???  # such as tcp://127.0.0.1:8786
timeout: 5  # seconds to wait for the scheduler to answer
