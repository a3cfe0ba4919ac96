/* The number of an ordering to drop, or of a fault to commit; 0 for the code as it is. It comes
 * from the environment, so that one verifier serves all. */
byte fault;
#define READ_FAULT c_code { now.fault = atoi(getenv("FAULT")); }
