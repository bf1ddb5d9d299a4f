/* exchange_log.h: what every replica's log says of the exchange. */
#ifndef ANYMD_REPLICA_EXCHANGE_LOG_H
#define ANYMD_REPLICA_EXCHANGE_LOG_H

#include "replica/exchange.h"

md_status md_exchange_log_ladder(const md_exchange *exchange, md_error *err);
md_status md_exchange_log_attempt(const md_exchange *exchange, md_error *err);
md_status md_exchange_log_summary(const md_exchange *exchange, md_error *err);

#endif
