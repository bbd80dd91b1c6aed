//! Ed25519 keys in OpenSSH's formats, and SSHSIG signatures, so that `ssh-keygen` works with both.

use std::fmt;
use std::str::FromStr;

use ssh_key::private::Ed25519Keypair;
use ssh_key::{Algorithm, Cipher, HashAlg, LineEnding, PrivateKey, SshSig};

use crate::PackageError;

/// The SSHSIG namespace of a manifest's signature.
pub const RELEASE: &str = "toscapkg";
/// The SSHSIG namespace in which one key vouches for the next.
const ENDORSEMENT: &str = "toscapkg-key";

fn invalid(what: &str, error: impl fmt::Display) -> PackageError {
    PackageError::Invalid(format!("{what}: {error}"))
}

fn require_ed25519(algorithm: Algorithm) -> Result<(), PackageError> {
    if algorithm == Algorithm::Ed25519 {
        Ok(())
    } else {
        Err(invalid("only Ed25519 keys sign releases, and this one is", algorithm))
    }
}

fn parse_signature(pem: &[u8]) -> Result<SshSig, PackageError> {
    SshSig::from_pem(pem).map_err(|error| invalid("the signature is not in SSHSIG form", error))
}

/// Written `ssh-ed25519 BASE64`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(ssh_key::PublicKey);

impl PublicKey {
    fn new(key: &ssh_key::public::KeyData) -> Result<Self, PackageError> {
        require_ed25519(key.algorithm()).map(|()| Self(key.clone().into()))
    }

    /// `SHA256:BASE64`, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint(HashAlg::Sha256).to_string()
    }

    /// The key that made `signature` over `message`.
    pub fn of_signature(
        namespace: &str,
        message: &[u8],
        signature: &[u8],
    ) -> Result<Self, PackageError> {
        let signature = parse_signature(signature)?;
        let key = Self::new(signature.public_key())?;
        let mismatch =
            |_| PackageError::Invalid("the signature does not match what was signed".to_owned());
        key.0.verify(namespace, message, &signature).map_err(mismatch)?;
        Ok(key)
    }

    /// The key that `signature` claims to be by. That proves nothing.
    pub(crate) fn named_in(signature: &[u8]) -> Result<Self, PackageError> {
        Self::new(parse_signature(signature)?.public_key())
    }

    /// The key that vouched for this one with `endorsement`.
    pub fn endorser(&self, endorsement: &str) -> Result<Self, PackageError> {
        Self::of_signature(ENDORSEMENT, self.to_string().as_bytes(), endorsement.as_bytes())
    }
}

impl FromStr for PublicKey {
    type Err = PackageError;

    fn from_str(text: &str) -> Result<Self, PackageError> {
        let key = ssh_key::PublicKey::from_openssh(text.trim())
            .map_err(|error| invalid("not an OpenSSH public key", error))?;
        Self::new(key.key_data())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0.to_openssh().map_err(|_| fmt::Error)?.trim_end())
    }
}

/// A private key, which may still be locked by a passphrase.
pub struct SigningKey(PrivateKey);

impl SigningKey {
    pub fn generate() -> Result<Self, PackageError> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| invalid("no randomness for a key", error))?;
        Ok(Self(Ed25519Keypair::from_seed(&seed).into()))
    }

    pub fn parse(text: &str) -> Result<Self, PackageError> {
        let key = PrivateKey::from_openssh(text.trim())
            .map_err(|error| invalid("not an OpenSSH private key", error))?;
        require_ed25519(key.algorithm()).map(|()| Self(key))
    }

    pub fn is_locked(&self) -> bool {
        self.0.is_encrypted()
    }

    pub fn unlock(&self, passphrase: &str) -> Result<Self, PackageError> {
        // The library gives one error for a wrong passphrase and for the one cipher that is not
        // built in.
        if self.0.cipher() == Cipher::TdesCbc {
            return Err(PackageError::Invalid(format!(
                "the key's cipher, {}, is not supported: change it with `ssh-keygen -p -Z aes256-ctr`",
                self.0.cipher()
            )));
        }
        self.0
            .decrypt(passphrase)
            .map(Self)
            .map_err(|_| PackageError::Invalid("the passphrase is wrong".to_owned()))
    }

    /// The text of a key file.
    pub fn export(&self, passphrase: Option<&str>) -> Result<String, PackageError> {
        let locked = passphrase
            .map(|passphrase| self.0.encrypt(&mut getrandom::SysRng, passphrase))
            .transpose();
        let text =
            locked.and_then(|locked| locked.as_ref().unwrap_or(&self.0).to_openssh(LineEnding::LF));
        text.map(|text| text.to_string()).map_err(|error| invalid("cannot write the key", error))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public_key().key_data().clone().into())
    }

    pub fn sign(&self, namespace: &str, message: &[u8]) -> Result<String, PackageError> {
        let signature = self
            .0
            .sign(namespace, HashAlg::Sha512, message)
            .and_then(|signature| signature.to_pem(LineEnding::LF));
        signature.map_err(|error| invalid("cannot sign", error))
    }

    /// Vouches that `next` belongs to the same publisher.
    pub fn endorse(&self, next: &PublicKey) -> Result<String, PackageError> {
        self.sign(ENDORSEMENT, next.to_string().as_bytes())
    }
}
