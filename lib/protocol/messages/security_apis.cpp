// The codecs of the requests about logins, users and ACLs.
#include "protocol/instantiate.h"
#include "protocol/messages/alter_user_scram_credentials.h"
#include "protocol/messages/create_acls.h"
#include "protocol/messages/delete_acls.h"
#include "protocol/messages/describe_acls.h"
#include "protocol/messages/describe_user_scram_credentials.h"
#include "protocol/messages/sasl_authenticate.h"
#include "protocol/messages/sasl_handshake.h"

namespace klog::protocol {

KLOG_INSTANTIATE_API(SaslHandshakeRequest);
KLOG_INSTANTIATE_API(SaslAuthenticateRequest);
KLOG_INSTANTIATE_API(DescribeAclsRequest);
KLOG_INSTANTIATE_API(CreateAclsRequest);
KLOG_INSTANTIATE_API(DeleteAclsRequest);
KLOG_INSTANTIATE_API(DescribeUserScramCredentialsRequest);
KLOG_INSTANTIATE_API(AlterUserScramCredentialsRequest);

}  // namespace klog::protocol
